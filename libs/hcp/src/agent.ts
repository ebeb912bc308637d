import {
  HCP_VERSION,
  parseAgentMessage,
  type CancelMessage,
  type NotificationMessage,
  type ParsedQuestion,
  type QuestionMessage,
} from './agent-message.js';
import { buildMessage, type AskOptions } from './build-message.js';
import { demandFault, type Codec } from './demands.js';
import { agentEntry, clientEntry } from './entry-of.js';
import { HcpError, quoted, type Fault } from './error.js';
import type { MessageLimits } from './limits.js';
import type { LogEntry } from './log-entry.js';
import { messageFromOutput } from './model-output.js';
import { parseResponse } from './parse-response.js';
import { Questions } from './questions.js';
import { resolutionOf, type Resolution } from './resolution.js';
import type { ClientMessage } from './response.js';
import { parseShape } from './parse-shape.js';
import type { Shape } from './shape.js';
import type { AnswerOf } from './shapes.js';
import { messageFromToolCall } from './tool-call.js';

export interface HcpAgentOptions {
  /** Gets each log entry, after the open questions have changed. It is not awaited. What it throws reaches the caller. */
  onLog?: (entry: LogEntry) => void;
  /** Checks of SYMBOLIC answers, by exact media type. */
  codecs?: Record<string, Codec>;
  limits?: MessageLimits;
  /** With `false`, an acceptance or an error for a refId that this agent never sent passes unchecked. */
  strict?: boolean;
  now?: () => Date;
}

/**
 * The agent's side of HCP, for one conversation. It builds messages, keeps the open questions and checks each response
 * against the shape that was sent. It sends nothing itself. A call that throws `HcpError` has changed nothing.
 *
 * @example
 * const agent = new HcpAgent({ onLog: (entry) => entries.push(entry) });
 * const question = agent.request(shapes.discrete(['aisle', 'window']), { rationale: 'I am booking your seat.' });
 * const resolution = agent.resolve(await send(question), question);
 * if (resolution.kind === 'accepted') book(resolution.value); // 'aisle' | 'window'
 */
export class HcpAgent {
  private readonly questions = new Questions();
  private readonly codecs: Map<string, Codec>;

  constructor(private readonly options: HcpAgentOptions = {}) {
    this.codecs = new Map(Object.entries(options.codecs ?? {}));
  }

  /** Asks the person for a value. */
  request<S extends Shape>(shape: S, options: AskOptions): QuestionMessage<S> {
    return this.track(buildMessage('request', shape, options, this.options.limits) as QuestionMessage<S>);
  }

  /** Shows the shape's values, for the person to accept as they are or to reject. */
  offer<S extends Shape>(shape: S, options: AskOptions): QuestionMessage<S> {
    return this.track(buildMessage('offer', shape, options, this.options.limits) as QuestionMessage<S>);
  }

  /** Shows the shape's values and expects no answer. It is not logged. Repeat its refId to update what is shown. */
  notify(shape: Shape, options: AskOptions): NotificationMessage {
    return this.track(
      buildMessage('notification', shape, options, this.options.limits) as NotificationMessage,
    );
  }

  /** Opens the question that a model printed under `HCP_PROMPT`, as text or already parsed. */
  forward(output: unknown): QuestionMessage | NotificationMessage {
    return this.track(messageFromOutput(output, { limits: this.options.limits }));
  }

  /** Opens the question in a model's call of `HCP_Request` or `HCP_Offer`. The arguments may be JSON text. */
  forwardToolCall(name: string, args: unknown): QuestionMessage | NotificationMessage {
    return this.track(messageFromToolCall(name, args, { limits: this.options.limits }));
  }

  /** Opens again a question that was sent before a restart, and logs nothing. */
  restore(message: unknown): void {
    const parsed = parseAgentMessage(message, this.options.limits);
    if (parsed.kind === 'cancel' || parsed.kind === 'notification')
      throw new HcpError('MALFORMED_MESSAGE', `a ${parsed.kind} expects no answer`);
    this.questions.admit(parsed);
  }

  /** Withdraws an open question, and gives the message that tells the client so. */
  cancel(refId: string, reason = ''): CancelMessage {
    const message: CancelMessage = {
      jsonrpc: '2.0',
      method: 'hcp/cancel',
      params: { hcp: HCP_VERSION, refId, reason },
    };
    parseAgentMessage(message, this.options.limits);
    if (!this.questions.open.has(refId)) throw this.questions.notOpen(refId);
    this.questions.close(refId, 'cancelled');
    this.log(agentEntry(message, this.options.now?.()));
    return message;
  }

  /**
   * Checks a client's result or error, closes what it resolves, and logs it. Pass the question too for a typed answer:
   * a response that does not resolve that question is then refused.
   */
  resolve<S extends Shape>(response: unknown, question: QuestionMessage<S>): Resolution<AnswerOf<S>>;
  resolve(response: unknown): Resolution;
  resolve(given: unknown, question?: QuestionMessage): Resolution {
    const response = parseResponse(given);
    const { questions, codecs } = this;
    const strict = this.options.strict !== false || question !== undefined;
    const resolution = resolutionOf(response, { questions, codecs, strict });
    const resolves = 'resolves' in resolution ? resolution.resolves : [];
    const refIds = [...resolves, resolution.refId];
    if (question && !refIds.includes(question.id))
      throw new HcpError('MALFORMED_RESPONSE', `the response does not resolve ${quoted(question.id)}`);
    // Only a client's confirmation of a cancel gets here with a closed refId, and the cancel has been logged.
    if (questions.closed.has(resolution.refId)) return resolution;
    for (const refId of refIds) questions.close(refId, 'resolved');
    this.log(clientEntry(withResolves(response, resolves), this.options.now?.()));
    return resolution;
  }

  /** The open questions, oldest first. */
  outstanding(): ParsedQuestion[] {
    return [...this.questions.open.values()].map((question) => structuredClone(question));
  }

  /** Drops an open question with no log entry, and says whether there was one. A later answer to it is refused. */
  forget(refId: string): boolean {
    const wasOpen = this.questions.open.has(refId);
    if (wasOpen) this.questions.close(refId, 'forgotten');
    return wasOpen;
  }

  /** Why a value is no answer to a shape, by the shape and by this agent's codecs. Gives nothing if it is one. */
  faultOf(shape: Shape, value: unknown): Fault | undefined {
    return demandFault(parseShape(shape), value, { codecs: this.codecs, isOffer: false });
  }

  /** Whether a value is an answer to a shape, by the shape and by this agent's codecs. */
  validate(shape: Shape, value: unknown): boolean {
    return !this.faultOf(shape, value);
  }

  /** Adds or replaces the check for one exact media type. It also applies to leaves inside composites. */
  registerCodec(mimeType: string, codec: Codec): void {
    this.codecs.set(mimeType, codec);
  }

  private track<M extends QuestionMessage | NotificationMessage>(message: M): M {
    // Parsing gives a copy, so what the caller later does to the message cannot change what counts as an answer.
    const question = parseAgentMessage(message) as ParsedQuestion;
    this.questions.admit(question);
    if (question.kind !== 'notification') this.log(agentEntry(message, this.options.now?.()));
    return message;
  }

  private log(entry: LogEntry): void {
    this.options.onLog?.(structuredClone(entry));
  }
}

const withResolves = (response: ClientMessage, resolves: string[]): ClientMessage =>
  'error' in response
    ? response
    : { ...response, result: { ...response.result, context: { ...response.result.context, resolves } } };
