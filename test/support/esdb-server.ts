import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { atEnd } from './processes.js';

// A stand-in for EventStoreDB, speaking its gRPC protocol to the real client. It is not the real server.

const require = createRequire(import.meta.url);
const grpc = require('@grpc/grpc-js');
const generated = (name) => require(`@eventstore/db-client/generated/${name}`);
const { AppendResp, ReadResp } = generated('streams_pb');
const { Empty } = generated('shared_pb');
const { SupportedMethod, SupportedMethods } = generated('serverfeatures_pb');

const MAX_APPEND_BYTES = 1024 * 1024;

function failure(code, trailers = {}) {
  const metadata = new grpc.Metadata();
  for (const [name, value] of Object.entries(trailers)) metadata.set(name, String(value));
  return { code, details: trailers.exception ?? 'failed', metadata };
}

const nameOf = (identifier) => Buffer.from(identifier.getStreamName()).toString();

/** Nodes that are given the same `streams` form a cluster. Set members of the result to make the node misbehave. */
export async function esdbServer(streams = new Map()) {
  const node = {
    streams,
    /** For the next appends to the log, in turn: 'lose-ack', 'lose-append' or 'silence'. */
    faults: [],
    /** The port of the leader, if this node is not it. */
    leader: undefined,
    /** A leader that has lost its quorum reads from its own copy, and completes no append. */
    cutOff: false,
    stallReads: false,
    batchAppends: 0,
  };
  const streamOf = (name) => streams.get(name) ?? streams.set(name, { events: [], first: 0 }).get(name);
  const notLeader = (call) =>
    node.leader &&
    call.metadata.get('requires-leader')[0] === 'true' &&
    failure(grpc.status.NOT_FOUND, {
      exception: 'not-leader',
      'leader-endpoint-host': '127.0.0.1',
      'leader-endpoint-port': node.leader,
    });

  function write(options, messages) {
    const { events, first } = streamOf(nameOf(options.getStreamIdentifier()));
    const current = events.length - 1;
    const isGone = first === events.length;
    const expected =
      options.hasAny() || (options.hasNoStream() && isGone)
        ? current
        : options.hasNoStream()
          ? -1
          : Number(options.getRevision());
    // Like the real server, it tells a repeat by the ids alone.
    const isRepeat =
      expected < current &&
      messages.every(
        (message, i) => events[expected + 1 + i]?.getId().getString() === message.getId().getString(),
      );
    if (expected !== current && !isRepeat) {
      const wrong = new AppendResp.WrongExpectedVersion();
      return new AppendResp().setWrongExpectedVersion(
        current < 0 ? wrong.setCurrentNoStream(new Empty()) : wrong.setCurrentRevision(String(current)),
      );
    }
    if (!isRepeat) events.push(...messages);
    return new AppendResp().setSuccess(
      new AppendResp.Success().setCurrentRevision(String(expected + messages.length)),
    );
  }

  function append(call, answer) {
    const requests = [];
    call
      .on('data', (request) => requests.push(request))
      .on('end', () => {
        if (requests.length === 0 || call.cancelled) return;
        const options = requests[0].getOptions();
        const messages = requests.slice(1).map((request) => request.getProposedMessage());
        const bytes = messages.reduce(
          (sum, m) => sum + m.getData().length + 2 * m.getMetadataMap().get('type').length,
          0,
        );
        const fault = options.hasAny() ? undefined : node.faults.shift();
        if (notLeader(call)) return answer(notLeader(call));
        if (bytes > MAX_APPEND_BYTES) {
          return answer(
            failure(grpc.status.INVALID_ARGUMENT, {
              exception: 'maximum-append-size-exceeded',
              'maximum-append-size': MAX_APPEND_BYTES,
            }),
          );
        }
        if (node.cutOff || fault === 'lose-append') return answer(failure(grpc.status.ABORTED));
        const response = write(options, messages);
        if (fault === 'lose-ack') answer(failure(grpc.status.UNAVAILABLE));
        else if (fault !== 'silence') answer(null, response);
      });
  }

  function read(call) {
    if (notLeader(call)) return call.emit('error', notLeader(call));
    const options = call.request.getOptions();
    const identifier = options.getStream().getStreamIdentifier();
    const { events, first } = streamOf(nameOf(identifier));
    if (first === events.length) {
      call.write(
        new ReadResp().setStreamNotFound(new ReadResp.StreamNotFound().setStreamIdentifier(identifier)),
      );
      return call.end();
    }
    const step = options.getReadDirection() === 1 ? -1 : 1;
    let revision = options.getStream().hasEnd()
      ? events.length - 1
      : Math.max(first, Number(options.getStream().getRevision()));
    for (
      let left = Number(options.getCount());
      left > 0 && revision >= first && events[revision];
      left--, revision += step
    ) {
      const stored = events[revision];
      const event = new ReadResp.ReadEvent.RecordedEvent()
        .setId(stored.getId())
        .setStreamIdentifier(identifier);
      event.setStreamRevision(String(revision)).setData(stored.getData());
      stored.getMetadataMap().forEach((value, name) => event.getMetadataMap().set(name, value));
      event.getMetadataMap().set('created', `${Date.now()}0000`);
      call.write(new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event)));
      if (node.stallReads) return;
    }
    call.end();
  }

  const server = new grpc.Server();
  server.addService(generated('streams_grpc_pb').StreamsService, {
    append,
    read,
    batchAppend: () => node.batchAppends++,
  });
  const batchAppend = new SupportedMethod()
    .setServiceName('event_store.client.streams.streams')
    .setMethodName('batchappend');
  server.addService(generated('serverfeatures_grpc_pb').ServerFeaturesService, {
    getSupportedMethods: (_, answer) =>
      answer(null, new SupportedMethods().setMethodsList([batchAppend]).setEventStoreServerVersion('26.0.0')),
  });
  const port = await promisify(server.bindAsync).call(
    server,
    '127.0.0.1:0',
    grpc.ServerCredentials.createInsecure(),
  );
  atEnd(() => server.forceShutdown());
  return Object.assign(node, {
    port,
    url: `esdb://127.0.0.1:${port}?tls=false`,
    stop: () => server.forceShutdown(),
  });
}

/** A new stream: on a real server if `TEST_EVENT_STORE_URL` names one, and otherwise on the stand-in. */
export const newStream = async () => ({
  eventStoreUrl: process.env.TEST_EVENT_STORE_URL || (await esdbServer()).url,
  eventStream: `test-${randomUUID()}`,
});
