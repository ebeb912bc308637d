import { Controller, Header, Req, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Unavailable } from '#api';
import { MirrorClosed } from '#client';
import { nestHandler } from '#receiver';
import { withDeadline } from '#scheduling';
import { METRICS_TYPE, Route, shared, type Request, type RouteSpec } from '#service';
import { Core } from '../core/core.js';

const PROBE_MS = 2000;

const get = (path: string, role: RouteSpec['role'], summary: string) =>
  Route({ method: 'GET', path, role, summary, answers: [[200]] });

@Controller()
export class OperationsController {
  /** Anyone may ask, so those who ask together share one probe. */
  private readonly probe = shared(() => Promise.all([this.probeStore(), this.probeRevocations()]));

  constructor(private readonly core: Core) {
    const { collectors, problems, mirror } = core;
    collectors.labelled('counter', 'refusals_total', 'Requests refused with no Receipt', ['code'], () =>
      Array.from(problems.refusals, ([code, count]) => [{ code }, count]),
    );
    collectors.gauge(
      'unsettled',
      'Actions of unknown outcome, counted up to 100',
      async () => (await core.receiver.unsettled({ limit: 100 })).length,
    );
    const backlog = shared(() => core.store.backlog());
    collectors.gauge(
      'outbox_records',
      'Records that the ledger has yet to take',
      async () => (await backlog()).waiting,
    );
    collectors.gauge(
      'outbox_refused_records',
      'Of those, the ones that the ledger has refused',
      async () => (await backlog()).refused,
    );
    if (mirror)
      collectors.gauge('mirror_open', '1 while the revocation mirror is fresh', () =>
        Number(!mirror.closure),
      );
  }

  @get('healthz', 'public', 'Whether the process is alive')
  alive(): object {
    return { status: 'ok' };
  }

  @get('readyz', 'public', 'Whether actions can be judged. In observe mode, calls are forwarded regardless')
  async ready(): Promise<object> {
    if (this.core.config.mode === 'enforce') await this.probe();
    return { status: 'ok' };
  }

  @get('metrics', 'admin', 'Prometheus metrics')
  @Header('content-type', METRICS_TYPE)
  scrape(): Promise<string> {
    return this.core.collectors.text();
  }

  @get('.well-known/hacp.json', 'public', 'The audience, and the key that signs Receipts')
  discover(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    return nestHandler(this.core.receiver.discovery, request, reply);
  }

  private probeStore(): Promise<unknown> {
    return withDeadline(this.core.store.due(0, 1), PROBE_MS, 'the store');
  }

  private async probeRevocations(): Promise<void> {
    const { mirror, ledger } = this.core;
    if (mirror?.closure) throw new Unavailable('MIRROR_CLOSED', new MirrorClosed(mirror.closure).message);
    if (mirror) return;
    await ledger.transport.json('v1/me', { timeoutMs: PROBE_MS }).catch(() => {
      throw new Unavailable('LEDGER_UNREACHABLE', 'the gateway cannot use its ledger');
    });
  }
}
