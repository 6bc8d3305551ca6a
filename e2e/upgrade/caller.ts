/** Calls by path, as a user's script does, so that it is bound to no release's client. */
export const caller =
  (settings: Record<string, string>) =>
  async <Reply = { id: string }>(
    method: string,
    path: string,
    body?: object,
    headers = {},
  ): Promise<Reply> => {
    const url = path.startsWith('/v1/sessions') ? settings.FLINTWHEEL_KEEPER_URL : settings.FLINTWHEEL_URL;
    const response = await fetch(url + path, {
      method,
      headers: { Authorization: `Bearer ${settings.FLINTWHEEL_TOKEN}`, ...headers },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return JSON.parse(text) as Reply;
  };
