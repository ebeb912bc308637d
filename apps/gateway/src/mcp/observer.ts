import type { Request, Result, ServerCapabilities } from '@modelcontextprotocol/sdk/types.js';
import { isOutage, Refusal, withoutUndefined } from '#hacp';
import type { Observation } from '../core/tally.js';
import { agentOf, type Caller } from './caller.js';
import type { Mode, Parts } from './mode.js';
import { ProtocolError } from './protocol-error.js';
import { checkArguments } from './tools/check-arguments.js';
import { routeOf } from './tools/guarded-tool.js';
import { actionCallOf, actionOf, requireSigningAgent, toolCallIn } from './tools/tool-call.js';
import type { Connection } from './upstream/connection.js';

const ALLOWED: Observation = { verdict: 'ALLOW', reasonCodes: [] };
/** It is looked for last, since today's callers often have no key yet, and it would hide every other reason. */
const ANONYMOUS: Observation = { verdict: 'REFUSED', reasonCodes: ['UNAUTHENTICATED'] };
/** The caller's own timeout is the one that counts, and it cancels the request. */
const HOUR_MS = 3600_000;

/** `mode: observe`. Every request is forwarded as it came, and those that enforcing would refuse are logged. */
export class Observer implements Mode {
  constructor(
    private readonly parts: Parts,
    /** Keeps the gateway open for work that no request waits for. */
    private readonly inBackground: (work: Promise<unknown>) => unknown,
  ) {}

  /** Subscriptions, logging and tasks are not offered, since all callers share one session with the server. */
  greeting(): { capabilities: ServerCapabilities; instructions?: string } {
    const { capabilities: { resources, prompts, completions } = {}, instructions } =
      this.parts.upstream.latest ?? {};
    const list = { listChanged: true };
    const capabilities = { tools: list, resources: resources && list, prompts: prompts && list, completions };
    return { capabilities: withoutUndefined(capabilities), instructions };
  }

  async handle({ method, params }: Request, caller: Caller): Promise<Result> {
    const { upstream } = this.parts;
    // A tool list that cannot be read is no reason to hold a request back.
    const connection = await upstream.checkedConnection().catch(() => upstream.connection());
    // A slow ledger must not slow the call down.
    this.inBackground(this.observe({ method, params }, connection, caller));
    const { signal, onprogress } = caller;
    return connection
      .request({ method, params }, { signal, onprogress, timeout: HOUR_MS })
      .catch(ProtocolError.relay);
  }

  private async observe(request: Request, connection: Connection, caller: Caller): Promise<void> {
    const { core, catalog } = this.parts;
    const name = request.method === 'tools/call' ? request.params?.name : undefined;
    const tool = typeof name === 'string' ? name : undefined;
    const observation = await this.judge(request, connection, caller).catch((error: unknown): Observation => {
      const isRefused = error instanceof Refusal && !isOutage(error);
      return { verdict: isRefused ? 'REFUSED' : 'UNAVAILABLE', reasonCodes: [core.problems.log(error).code] };
    });
    const route =
      tool !== undefined && catalog.isListed(tool) ? routeOf(tool) : this.routeOfMethod(request.method);
    core.tally.observed(route, observation, { method: request.method, tool, agent: agentOf(caller) });
  }

  private routeOfMethod(method: string): string {
    return method === 'tools/list' || this.parts.config.methods.some((listed) => listed === method)
      ? method
      : 'unlisted';
  }

  private async judge(
    { method, params }: Request,
    connection: Connection,
    caller: Caller,
  ): Promise<Observation> {
    const { core, catalog, agent } = this.parts;
    if (method !== 'tools/call') {
      if (this.routeOfMethod(method) === 'unlisted')
        throw new Refusal('METHOD_NOT_SUPPORTED', 'the method is not listed');
      return isAnonymous(caller) ? ANONYMOUS : ALLOWED;
    }
    const { name, args, envelope } = toolCallIn(params);
    const tool = catalog.entryFor(name);
    const declared = await catalog.require(name, connection);
    if (tool === 'pass') return isAnonymous(caller) ? ANONYMOUS : ALLOWED;
    const action = actionOf(tool, args);
    checkArguments(declared, args);
    if (isAnonymous(caller)) return ANONYMOUS;
    if (envelope !== undefined) return core.receiver.preview(actionCallOf(tool, action, envelope, caller));
    return requireSigningAgent(agent, caller).preview(tool, action);
  }
}

const isAnonymous = ({ identity }: Caller): boolean => identity !== 'stdio' && !identity.agent;
