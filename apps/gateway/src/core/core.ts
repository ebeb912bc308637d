import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { RevocationMirror, type LedgerClient } from '#client';
import { loadKey, type Identity } from '#identity';
import { Receiver } from '#receiver';
import { ReceiverStore } from '#receiver-store';
import { Addresses, Collectors, createLogger } from '#service';
import { Authenticator } from '../access/authenticator.js';
import { loadConfig, type Config } from '../config/load-config.js';
import type { Path } from '#config-file';
import { loadSettings, type GatewayOptions, type Settings } from '../settings.js';
import { connectToLedger, warnOfSetUp } from './ledger.js';
import { GatewayProblems } from './problems.js';
import { SharedLimit } from './shared-limit.js';
import { Tally } from './tally.js';

const MIRROR_WAIT_MS = 10_000;

/** What both transports run on. Constructing it checks the settings and the config, and `open` does the rest. */
export class Core {
  readonly settings: Settings;
  readonly config: Config;
  readonly logger: Logger;
  readonly problems: GatewayProblems;
  readonly authenticator: Authenticator;
  /** Hold it for the whole of a call. */
  readonly calls: SharedLimit;
  readonly collectors = new Collectors('hacp_gateway_');
  /** Known once the server listens. */
  readonly addresses = new Addresses();

  ledger!: LedgerClient;
  verifierKey!: string;
  store!: ReceiverStore;
  receiver!: Receiver;
  tally!: Tally;
  mirror?: RevocationMirror;

  private readonly env: NodeJS.ProcessEnv;
  private readonly closers: (() => unknown)[] = [];

  constructor(options: GatewayOptions) {
    this.env = options.env ?? {};
    this.settings = loadSettings(options);
    this.config = loadConfig(this.settings.config, this.env);
    this.logger = createLogger(this.settings.logLevel);
    this.problems = new GatewayProblems(this.logger, 'the gateway');
    this.authenticator = new Authenticator(this.config.authenticate, (why) =>
      this.logger.debug({ why }, 'JWT refused'),
    );
    this.calls = new SharedLimit(this.config.limits.concurrency, 'calls');
  }

  /** Call `close` even if it fails. The operator's commands judge no calls, and so need no mirror. */
  async open({ judgesCalls = true } = {}): Promise<void> {
    const { config, settings, logger } = this;
    const key = await this.loadKey(config.keyFile, ['keyFile']);
    const { ledger, verifierKey, isUp, parties } = await connectToLedger(settings, config, logger);
    const onError = this.problems.report;
    this.ledger = ledger;
    if (judgesCalls && isUp && config.mode === 'enforce')
      await warnOfSetUp({ ledger, parties }, key, config, logger);
    this.verifierKey = verifierKey;
    this.store = await this.openStore((place) => ReceiverStore.open(place));
    this.onClose(() => this.store.close());
    if (judgesCalls && config.revocation === 'mirror') {
      this.mirror = new RevocationMirror({
        url: settings.url,
        token: settings.token,
        verifierKey,
        rotations: this.store.rotations,
        name: `gateway on ${hostname()}`,
        onError,
      }).start();
      this.onClose(() => this.mirror?.stop());
      // Until it is ready, actions are refused and /readyz says why.
      if (isUp) await this.mirror.ready(MIRROR_WAIT_MS).catch(onError);
    }
    this.receiver = new Receiver({
      ledger,
      key,
      onError,
      store: this.store,
      audience: config.audience,
      trust: { principals: config.trust.principals },
      minAssurance: config.trust.minAssurance,
      revocation: this.mirror && { mirror: this.mirror },
      reportOutcomes: config.reportOutcomes,
      idempotent: true,
      leaseMs: config.limits.leaseMs,
      // As JSON text, one byte of an answer takes at most six.
      maxResultBytes: 6 * config.limits.answerBytes + 1024,
    });
    this.onClose(() => this.receiver.close());
    // With an `mcp` section, the proxy starts this, once it has opened a store of its own that must forget too.
    if (judgesCalls && !config.mcp) this.receiver.followErasures();
    this.tally = new Tally(this.receiver, logger, this.collectors);
  }

  /** Opens something at the config's `store`. */
  openStore<T>(open: (place: string) => Promise<T>): Promise<T> {
    const { store, file } = this.config;
    return open(store).catch((error: Error) => {
      throw file.fault(['store'], `cannot open it (${error.message})`);
    });
  }

  /** Reads the key file that the config names at `path`. */
  loadKey(name: string, path: Path): Promise<Identity> {
    const { file } = this.config;
    return loadKey(file.resolve(name), { passphrase: this.env.LEDGER_KEY_PASSPHRASE }).catch(
      (error: Error) => {
        throw file.fault(path, error.message);
      },
    );
  }

  /** What was opened last is closed first, after the server has stopped taking requests. */
  onClose(close: () => unknown): void {
    this.closers.unshift(close);
  }

  async close(): Promise<void> {
    for (const close of this.closers.splice(0)) await close();
  }
}
