import type { KeptReason } from '#api';
import { counted } from '#plural';
import { unique } from '#rules';
import { yieldToRequests } from '#scheduling';
import { erasableUnder, namingAny, type ConfirmedView, type Erasable } from '../../../core/index.js';
import type { Findings } from '../../findings/index.js';
import { heldEntries } from '../holds/held-entries.js';
import { holdTargetsFrom, holdTargetsOf, underHold, type HoldsInForce } from '../holds/holds-in-force.js';
import type { Candidates } from './candidates.js';
import { heldBecause, sharedBecause, type CitedSessions } from './cited-sessions.js';
import { canStayBehind, Plan, type PlannedChain } from './plan.js';

interface Context {
  holds: HoldsInForce;
  cited: CitedSessions;
  findings: Findings;
  /** Take only chains that ended, and were last added to, before this time. */
  before?: number;
  signal?: AbortSignal;
}

type Candidate = Omit<PlannedChain, 'entries' | 'violations'>;

/** Builds one plan, from one view of the log and the holds. */
export class Planning {
  readonly plan = new Plan();
  entries = 0;
  private readonly seen = new Set<number>();
  /** The planned entries of Decisions that were erased before. */
  private readonly late = new Set<number>();
  private underOtherChains = 0;

  constructor(
    private readonly view: ConfirmedView,
    private readonly context: Context,
  ) {}

  async add({ recorded, erased = [], kept = [], strays = [] }: Candidates): Promise<void> {
    for (const item of kept) this.plan.keep(item);
    const links = await this.view.snapshot.facts.linksBy('idx', recorded);
    const candidates: Candidate[] = [
      ...links
        .filter((link) => link.kind === 'decision')
        .map((link) => ({
          decision: link.index,
          id: link.id,
          principal: link.principal,
          targets: holdTargetsOf(link),
        })),
      ...erased.map(({ index, digest, owners, id = digest }) => ({
        decision: index,
        id,
        targets: holdTargetsFrom(digest, owners),
      })),
    ];
    const free = new Map<number, Candidate>();
    for (const candidate of candidates.sort((a, b) => a.decision - b.decision)) {
      if (this.seen.has(candidate.decision)) continue;
      this.seen.add(candidate.decision);
      const hold = this.context.holds.on(candidate.targets);
      if (hold) this.keep(candidate, 'HELD', `it is ${underHold(hold)}`);
      else free.set(candidate.decision, candidate);
    }
    const erasables = free.size > 0 ? await erasableUnder(this.view, [...free.keys()]) : [];
    const planned = this.plan.chains.length;
    for (const erasable of erasables) {
      const candidate = free.get(erasable.decision);
      if (candidate) await this.addChain(candidate, erasable);
      await yieldToRequests(this.context.signal);
    }
    await this.countOthersNaming(this.plan.chains.slice(planned), erasables);
    this.plan.strays += strays.filter((index) => !this.late.has(index)).length;
  }

  async finish(): Promise<Plan> {
    const { plan, underOtherChains } = this;
    const { strays } = plan;
    await this.addSessions();
    if (underOtherChains > 0)
      plan.keep({ reason: 'OTHER_CHAIN', entries: underOtherChains, detail: OTHER_CHAIN });
    if (strays > 0) plan.keep({ reason: 'NO_DECISION', entries: strays, detail: NO_DECISION });
    return plan;
  }

  private async addChain(candidate: Candidate, erasable: Erasable): Promise<void> {
    const { snapshot } = this.view;
    const { holds, findings, signal } = this.context;
    if (erasable.refusal) return this.keep(candidate, 'LIVE', LIVE);
    const all = erasable.entries.map(({ index }) => index);
    if (candidate.principal === undefined) for (const index of all) this.late.add(index);
    const recent = await this.whyRecent(erasable);
    if (recent) return this.keep(candidate, 'RECENT', recent);

    const held = await heldEntries(snapshot, all, holds);
    const [hold] = held.values();
    const entries = erasable.entries.filter(({ index }) => !held.has(index));
    if (hold) {
      const detail = `it has ${counted(held.size, 'record')} under it also naming a chain ${underHold(hold)}`;
      if (erasable.entries.some(({ index, kind }) => held.has(index) && !canStayBehind(kind)))
        return this.keep(candidate, 'HELD', detail);
      this.plan.keep({ reason: 'HELD', decision: candidate.id, entries: held.size, detail });
    }
    if (entries.length === 0) return;
    // The erasure that closed a Decision has counted what is left of it.
    const isCounted = erasable.closedBy !== undefined && candidate.principal !== undefined;
    const violations = isCounted
      ? 0
      : await findings.violationsAmong(
          snapshot,
          entries.map(({ index }) => index),
          signal,
        );
    this.plan.chains.push({ ...candidate, entries, violations });
    this.entries += entries.length;
  }

  private async countOthersNaming(chains: PlannedChain[], erasables: Erasable[]): Promise<void> {
    if (chains.length === 0) return;
    const going = new Set(chains.map(({ decision }) => decision));
    const own = new Set(
      erasables.flatMap(({ decision, entries }) =>
        going.has(decision) ? entries.map(({ index }) => index) : [],
      ),
    );
    const search = await this.view.snapshot.search();
    for await (const rows of search.scan([namingAny(chains.map(({ id }) => id))], {
      signal: this.context.signal,
    }))
      this.underOtherChains += rows.filter(({ idx }) => !own.has(idx)).length;
  }

  /** Both times are the ledger's own, so no party can make a chain look older than it is. */
  private async whyRecent({ endedAt = 0, entries }: Erasable): Promise<string | undefined> {
    const { before } = this.context;
    if (before === undefined || entries.length === 0) return undefined;
    if (endedAt >= before) return `it ended at ${new Date(endedAt).toISOString()}`;
    const last = entries.reduce((most, { index }) => Math.max(most, index), 0);
    const [{ recorded_at: at } = { recorded_at: before }] = await this.view.snapshot.facts.entries([last]);
    return at >= before ? `entry ${last} was logged under it at ${new Date(at).toISOString()}` : undefined;
  }

  private async addSessions(): Promise<void> {
    const {
      plan,
      view: { snapshot },
      context: { cited, holds, signal },
    } = this;
    const going = new Set(
      plan.chains.filter(({ principal }) => principal !== undefined).map(({ decision }) => decision),
    );
    for (const digest of await cited.citedBy(snapshot, [...going])) {
      const session = await cited.load(snapshot, digest);
      const own = session.own.filter(({ index }) => going.has(index));
      const kept =
        own.length > 0
          ? (heldBecause(session, holds) ?? sharedBecause(session, going))
          : { reason: 'SESSION_NOT_OWN' as const, session: session.id, detail: NOT_OWN };
      if (kept) plan.keep(kept);
      else plan.sessions.push({ digest, id: session.id, targets: unique(own.flatMap(holdTargetsOf)) });
      await yieldToRequests(signal);
    }
  }

  private keep({ id }: Candidate, reason: KeptReason, detail: string): void {
    this.plan.keep({ reason, decision: id, detail });
  }
}

const LIVE = 'it is live. Revoke it, or wait until it has Mandates and all of them have ended';
const OTHER_CHAIN = 'these name a chain that goes, but belong to another, as a Receipt does to its envelope';
const NO_DECISION =
  "these are under no Decision that the log has, and only a Decision's records can be erased";
const NOT_OWN =
  "a Decision cites it, but nothing shows that it is that principal's alone. If it is, use coop erase";
