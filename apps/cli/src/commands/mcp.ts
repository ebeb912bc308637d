import { Option, type Command } from 'commander';
import { DEFAULT_APPROVALS_PORT } from '#approvals';
import { warn, wrongCall } from '../output.js';

interface Options {
  approvals: string;
  token?: string;
  person?: string;
  organization?: string;
  session?: string;
}

export function mcp(program: Command): void {
  program
    .command('mcp')
    .summary('let a model ask people, as an MCP server on stdio')
    .description(
      'Serve the MCP tools HCP_Request, HCP_Offer, request_authority and check_request on standard input and output.',
    )
    .addOption(
      new Option('--approvals <url>', "the approvals service's address")
        .env('LEDGER_APPROVALS_URL')
        .default(`http://localhost:${DEFAULT_APPROVALS_PORT}`),
    )
    .addOption(
      new Option('--token <token>', "the agent's ledger token, with the role agent").env('LEDGER_TOKEN'),
    )
    .option('--person <identity>', 'whom to ask, if a call names nobody')
    .option('--organization <identity>', "that person's organization, if their invite names one")
    .option('--session <name>', 'the conversation, if a call names none (default: mcp)')
    .action(async ({ approvals: url, token, ...defaults }: Options) => {
      if (!token) throw wrongCall("give the agent's token, with --token or LEDGER_TOKEN");
      const [{ ApprovalsClient }, { serveStdio }] = await Promise.all([
        import('#agent'),
        import('#mcp-stdio'),
      ]);
      await serveStdio({
        // The model can call again, and should hear soon that something is wrong.
        requests: new ApprovalsClient({ url, token, retries: 1 }),
        defaults,
        input: process.stdin,
        output: process.stdout,
        warn: (text) => warn(`hacp-ledger: ${text}`),
      });
    });
}
