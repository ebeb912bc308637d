import type { Command } from 'commander';
import { Me, type SignInInfo } from '#api';
import { describeLedger, Transport } from '#client';
import { checkAs, cut, quote, Refusal } from '#hacp';
import { clientCommand, collect, connect, urlOption, type ConnectOptions } from '../connect.js';
import { JSON_OPTION, print, warn, wrongCall, type OutputOptions } from '../output.js';
import { addressOf, SignInFile } from '../sign-in/saved-sign-in.js';

interface Options extends OutputOptions {
  url: string;
  audience?: string[];
  issuer?: string;
  approvals?: string;
}

export function login(program: Command): void {
  program
    .command('login')
    .summary("sign in through the ledger's identity provider")
    .description(
      "Sign in through the ledger's identity provider. Other commands then need no --token for this ledger.",
    )
    .addOption(urlOption())
    .option(
      '--audience <audience>',
      "an audience besides the ledger's URL that the token may have, from the operator (repeatable)",
      collect,
    )
    .option(
      '--issuer <url>',
      "the provider's issuer, from the operator; needed if its sign-in page is on another host",
    )
    .option('--approvals <url>', "this ledger's approvals service, which may then be sent the token too")
    .option(...JSON_OPTION)
    .action(signIn);

  program
    .command('logout')
    .description('delete the sign-in to a ledger, and revoke it at the provider')
    .addOption(urlOption())
    .option(...JSON_OPTION)
    .action(signOut);

  clientCommand(program, 'whoami')
    .description('show the id, roles and parties of the token or the sign-in')
    .action(async (options: ConnectOptions) => {
      const me = await (await connect(options)).me();
      print(options, me, ...linesOf(me));
    });
}

async function signIn(options: Options): Promise<void> {
  const file = new SignInFile(options.url);
  const { url } = file;
  const approvalsUrl = options.approvals && addressOf(options.approvals);
  const { signIn: info } = await describeLedger({ url });
  if (!info?.deviceClientId)
    throw new Refusal(
      'SIGN_IN_FAILED',
      `${url} offers the command no sign-in: its operator has not set ${info ? 'LEDGER_OIDC_CLIENT_ID' : 'LEDGER_OIDC_ISSUER'}`,
    );
  checkAdvertised(info, url, options);
  const provider = {
    issuer: info.issuer,
    audience: info.audience,
    clientId: info.deviceClientId,
    otherAudiences: options.audience ?? [],
  };
  const { Provider } = await import('#sign-in');
  const credentials = await new Provider({ ...provider, scope: info.scope }).deviceFlow((page, code) => {
    // A false provider could otherwise show the real one's page, with a code whose tokens it collects itself.
    if (options.issuer === undefined && page.origin !== new URL(info.issuer).origin)
      throw wrongCall(
        `the provider ${quote(info.issuer)} has its sign-in page at ${quote(page.origin)}. ${ASK_OPERATOR} --issuer`,
      );
    warn(`To sign in to ${url}, open ${cut(page.href, 500)}`);
    warn(`and check or enter the code ${cut(code, 40)}`);
  });
  // Nothing is saved unless the ledger takes the token.
  const me = checkAs(
    Me,
    await new Transport({ url, token: credentials.accessToken }).json('v1/me'),
    'UNEXPECTED_ANSWER',
  );
  await file.locked(() => file.write({ url, approvalsUrl, provider, credentials }));
  if (credentials.refreshToken === undefined)
    warn(
      `hacp-ledger: the provider gave no refresh token, so this sign-in ends at ${new Date(credentials.expiresAt).toISOString()}`,
    );
  if (process.env.LEDGER_TOKEN !== undefined)
    warn('hacp-ledger: LEDGER_TOKEN is set, and commands use it in place of this sign-in');
  print(options, me, `Signed in to ${url}`, ...linesOf(me));
}

const ASK_OPERATOR = 'If you trust this ledger, ask its operator for the right value, and give that with';

/** A ledger that names another service's audience would be sent a token that opens that service. */
function checkAdvertised(info: SignInInfo, url: string, options: Options): void {
  const { issuer = info.issuer, audience = [] } = options;
  if (issuer !== info.issuer)
    throw new Refusal(
      'SIGN_IN_FAILED',
      `the ledger names the issuer ${quote(info.issuer)}, and not ${quote(issuer)}`,
    );
  if (![url, `${url}/`, ...audience].includes(info.audience))
    throw wrongCall(
      `${url} asks for a token for ${quote(info.audience)}, which is not its own address, and could use that token there. ${ASK_OPERATOR} --audience`,
    );
}

async function signOut(options: Options): Promise<void> {
  const file = new SignInFile(options.url);
  const saved = await file.locked(async () => {
    // A damaged file must go too.
    const found = await file.read().catch(() => undefined);
    await file.remove();
    return found;
  });
  if (saved) {
    const { Provider } = await import('#sign-in');
    await new Provider(saved.provider).revoke(saved.credentials).catch(({ message }: Error) => {
      warn(
        `hacp-ledger: warning: the tokens are deleted here, but the refresh token is not revoked: ${message}`,
      );
    });
  }
  print(
    options,
    { url: file.url, signedOut: Boolean(saved) },
    `${saved ? 'Signed out of' : 'Not signed in to'} ${file.url}`,
  );
}

const linesOf = ({ id, roles, parties }: Me): string[] => [
  `  id       ${id}`,
  `  roles    ${roles.join(', ')}`,
  `  parties  ${parties?.join(' ') ?? 'all'}`,
];
