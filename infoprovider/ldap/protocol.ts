// Numbers and names from RFC 4511.

export const resultCodes = {
  success: 0,
  protocolError: 2,
  timeLimitExceeded: 3,
  sizeLimitExceeded: 4,
  compareFalse: 5,
  compareTrue: 6,
  authMethodNotSupported: 7,
  strongerAuthRequired: 8,
  unavailableCriticalExtension: 12,
  noSuchAttribute: 16,
  undefinedAttributeType: 17,
  invalidAttributeSyntax: 21,
  noSuchObject: 32,
  invalidDnSyntax: 34,
  invalidCredentials: 49,
  unwillingToPerform: 53,
};

export const SEARCH_ENTRY_TAG = 0x64;

export const oids = {
  pagedResults: '1.2.840.113556.1.4.319',
  /** Asks to see referrals as entries. There are none, so it is always met; Java clients send it. */
  manageDsaIt: '2.16.840.1.113730.3.4.2',
  whoAmI: '1.3.6.1.4.1.4203.1.11.3',
  noticeOfDisconnection: '1.3.6.1.4.1.1466.20036',
  allOperationalAttributes: '1.3.6.1.4.1.4203.1.5.1',
  attributesByClass: '1.3.6.1.4.1.4203.1.5.2',
  absoluteFilters: '1.3.6.1.4.1.4203.1.5.3',
};

export interface Result {
  readonly code: keyof typeof resultCodes;
  readonly message?: string;
  readonly matchedDn?: string;
  /** Of a paged search: empty on its last page. */
  readonly cookie?: string;
  /** Of an extended operation. */
  readonly value?: string;
}

export const SUCCESS: Result = { code: 'success' };
