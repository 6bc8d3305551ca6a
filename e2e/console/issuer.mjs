// A real OIDC provider on loopback, whose form takes any password. A login is in the group that it is named after.
import Provider from 'oidc-provider';

const [port, consoleUrl, secret] = process.argv.slice(2);
const client = secret ? { client_secret: secret } : { token_endpoint_auth_method: 'none' };
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: 'flintwheel', redirect_uris: [`${consoleUrl}/signed-in`], ...client }],
  pkce: { required: () => true },
  claims: { email: ['email'], profile: ['roles'] },
  findAccount: (_context, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@example.com`, roles: [sub] }),
  }),
});
// Its pages would fetch a font from elsewhere.
provider.use(async (context, next) => {
  await next();
  if (typeof context.body === 'string') context.body = context.body.replace(/@import url\(.*?\);/, '');
});
provider.listen(Number(port), '127.0.0.1', () => process.send('listening'));
