const FACTORS: Readonly<Record<string, number>> = {
  ...{ n: 1e-9, u: 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18 },
  ...{ Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50, Ei: 2 ** 60 },
};

/** `7910m`, `16Gi`, `1k` or `12e6`. What is absent, or none of these, counts as 0. */
export function parseQuantity(text: string | undefined): number {
  const [, amount = '0', unit = ''] =
    /^\+?((?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,2})?)([numkMGTPE]|[KMGTPE]i)?$/.exec(
      text ?? '',
    ) ?? [];
  return Number(amount) * (FACTORS[unit] ?? 1);
}
