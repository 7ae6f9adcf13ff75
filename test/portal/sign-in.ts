// What the portal's page does with a link, without a browser.

/** The secret of a new link. `who` is as for `ce.http`. */
export const linkOf = async (ce, who) =>
  (await ce.http('POST', '/portal/links', who)).json.url.split('link=')[1];

/** `browser` makes a request of `ce.http` the sign-in's. */
export async function exchange(ce, link) {
  const answer = await ce.http('POST', '/portal/sign-in', { user: null, json: { link } });
  const headers = { Cookie: answer.headers['set-cookie']?.[0].split(';')[0], 'Crema-Key': answer.json.key };
  return { answer, browser: { user: null, headers } };
}

export const signIn = async (ce, who) => (await exchange(ce, await linkOf(ce, who))).browser;
