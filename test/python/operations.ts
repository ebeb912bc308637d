import fc from 'fast-check';
import { freeText, HcpAgent, HcpError, hcpTools, offeredValue, toolResult } from '#hcp';

// Operations on an agent, as JSON that drive.py runs too.

/** Gives a function that runs one operation on a new agent, and reports it as drive.py does. */
export function driver({ strict = true } = {}) {
  let log = [];
  const agent = new HcpAgent({
    strict,
    onLog: (entry) => log.push(entry),
    codecs: { 'text/short': (value) => typeof value === 'string' && value.length < 2 },
  });
  const resolve = (response) => toolResult(agent.resolve(response));
  const calls = {
    call: (name, args) => agent.forwardToolCall(name, args),
    chat: (text, refId) => freeText(text, { refId }),
    forget: (refId) => void agent.forget(refId),
    tools: hcpTools,
    lenient: resolve,
    resolve,
  };
  const attempt = ([name, ...args]) => {
    try {
      return { result: (calls[name] ?? agent[name].bind(agent))(...args) ?? null };
    } catch (error) {
      if (!(error instanceof HcpError)) throw error;
      return { refused: true };
    }
  };
  const run = (operation) => {
    log = [];
    const outcome = attempt(operation);
    return JSON.parse(
      JSON.stringify({ ...outcome, log, open: agent.outstanding().map(({ refId }) => refId) }),
    );
  };
  return { agent, run };
}

export const result = (refId, usedProposal, value, context = {}, id = refId) => ({
  jsonrpc: '2.0',
  id,
  result: { usedProposal, value, context: { refId, rationale: 'why', ...context } },
});

/** A seeded sequence that keeps clear of the deliberate differences, which have tests of their own. */
export function sequence(seed, length) {
  const rolls = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 997 });
  let rolled = 0;
  const roll = (below) => rolls[rolled++ % rolls.length] % below;
  const pick = (...choices) => choices[roll(choices.length)];
  const maybe = (members, oneIn = 2) => (roll(oneIn) === 0 ? members : {});
  const mostly = (usual, ...others) => (roll(12) === 0 ? pick(...others) : usual);
  let refIds = 0;
  const newRefId = () => `r${++refIds}`;

  function shape({ depth = 0, filled = false, multi = true } = {}) {
    const content = (value) => (filled ? { value } : maybe({ value }));
    const label = maybe({ label: 'Zürich' });
    switch (roll(depth < 2 ? 5 : 4)) {
      case 0:
      case 1:
        return multi && roll(2)
          ? {
              type: 'DISCRETE',
              ...label,
              options: ['a', 'b'],
              multiSelect: true,
              ...content(mostly(['b'], 'a')),
            }
          : {
              type: 'DISCRETE',
              ...label,
              options: mostly(['a', 'b'], [], ['a', 'a'], [1]),
              ...content(mostly('a', 'z')),
            };
      case 2:
        return {
          type: 'CONTINUOUS',
          ...label,
          ...{ min: mostly(0, 11, -0.5), max: 10 },
          ...maybe({ step: mostly(2, 0), unit: 'kg' }),
          ...content(mostly(2.5, 99)),
        };
      case 3: {
        const mimeType = depth === 0 ? pick('text/short', 'image/png') : 'text/plain';
        return { type: 'SYMBOLIC', ...label, mimeType, ...content(mostly(pick('x', 'long', { a: [1] }), 5)) };
      }
      default: {
        const keys = ['k', 'value', 'm'].slice(roll(4));
        const fields = keys.map((key) => ({ key, shape: shape({ depth: depth + 1, filled }) }));
        return { type: 'COMPOSITE', ...label, fields };
      }
    }
  }

  const options = () => ({
    refId: newRefId(),
    rationale: pick('why', '', { thinking: 'hm' }, { thinking: 'hm', factual_assumptions: 'f' }),
    ...maybe({ mode: pick('BLOCKING', 'BACKGROUND') }),
    ...maybe({ criticality: mostly(0.9, 1.5, -1) }),
    ...maybe({ vector: { productivity: 0, information: 0.1, affect: mostly(1, 2) } }, 4),
  });

  /** A shape as a model might write it. */
  function definition({ type, fields, ...members }) {
    if (type === 'CONTINUOUS' && roll(2)) members.min = String(members.min);
    const listed = () =>
      fields.map(({ key, shape: inner }) =>
        pick({ key, shape: inner }, { key, shape: definition(inner) }, { key, ...definition(inner) }),
      );
    const keyed = () =>
      Object.fromEntries(fields.map(({ key, shape: inner }) => [key, pick(inner, definition(inner))]));
    const params = {
      ...members,
      ...maybe({ description: 'd', colour: 'red' }),
      fields: fields && pick(listed, keyed)(),
    };
    return { topology: mostly(type, type, type, 'SLIDER'), params };
  }

  function modelCall() {
    const { value, ...rest } = shape();
    const physics = {
      ...options(),
      ...maybe({ mode: 'SOON', criticality: '0.25', vector: { affect: '1' } }, 4),
      ...maybe({ expectsResult: pick(true, false) }, 4),
    };
    if (roll(6) === 0) delete physics.rationale;
    const args = { ...pick({ ...definition(rest), value }, definition({ ...rest, value })), physics };
    const method = mostly(pick('HCP_Request', 'HCP_Offer'), 'HCP_Ask');
    const printed = JSON.stringify({ method, params: args }, null, pick(0, 2));
    return pick(
      ['call', method, args],
      ['call', method, JSON.stringify(args)],
      ['forward', { method, params: args }],
      ['forward', mostly(printed, printed.slice(1), printed.replace('{', '{"method":"HCP_Offer",'))],
      ['forward', pick('```json\n', 'Here it is:\n```\n') + printed + '\n```'],
    );
  }

  function answer(given, isOffer) {
    if (given.type === 'COMPOSITE')
      return Object.fromEntries(
        given.fields.map(({ key, shape: inner }) => [key, answer(inner, isOffer)]).reverse(),
      );
    if (isOffer && given.value !== undefined) return offeredValue(given);
    if (given.type === 'DISCRETE') return given.multiSelect ? pick([], ['a', 'a']) : 'a';
    return given.type === 'CONTINUOUS' ? pick(0, 3.3, 10) : pick('y', 'longer', []);
  }

  function response(open) {
    const { refId, kind, shape: asked } = pick(...open);
    const other = pick(...open).refId;
    const accept = () =>
      result(refId, true, mostly(answer(asked, kind === 'offer'), null, true, 99), {}, pick(refId, other));
    const code = pick(-32001, -32002, -32003, -32603);
    const said = maybe({ message: 'gone' });
    return pick(
      accept,
      accept,
      () => accept().result,
      () => result(refId, false, mostly(pick('No.', ''), { tool: 'screwdriver' }, null)),
      () => result(refId, false, 'No.', {}, other),
      () =>
        result(
          newRefId(),
          false,
          'Stop.',
          maybe({ resolves: pick([], [other], 'all', [1]) }),
          pick(refId, 'x'),
        ),
      () => result(newRefId(), true, 'a'),
      () =>
        pick(result(refId, 'yes', 'a'), { result: { usedProposal: true, value: 'a' } }, { error: { code } }),
      () => ({ jsonrpc: '2.0', id: refId, error: { code, ...said, ...maybe({ data: { refId: '' } }) } }),
      () => ({ jsonrpc: '2.0', id: other, error: { code, ...said, data: { refId, more: 1 } } }),
    )();
  }

  const { agent, run } = driver();
  const steps = [];
  const perform = (operation) => {
    const sent = JSON.parse(JSON.stringify(operation));
    steps.push({ operation: sent, ours: run(sent) });
    return steps.at(-1);
  };
  while (steps.length < length) {
    const open = agent.outstanding();
    const turn = roll(open.length > 0 ? 12 : 5);
    if (turn < 2) perform(['request', shape(), options()]);
    else if (turn < 3)
      perform([pick('offer', 'offer', 'notify'), shape({ filled: true, multi: false }), options()]);
    else if (turn < 5) perform(modelCall());
    else if (turn < 6) perform(pick(['cancel', open[0].refId, pick('', 'stale')], ['forget', open[0].refId]));
    else if (turn < 7) perform(['resolve', perform(['chat', 'Wait.', newRefId()]).ours.result]);
    else if (turn < 8) perform(['validate', shape({ depth: 1 }), answer(pick(...open).shape)]);
    else {
      const sent = response(open);
      const step = perform(['resolve', sent]);
      // Python may close a question whose answer it refuses, so both sides forget it before they are compared again.
      if (step.ours.refused) {
        step.mayClose = (sent.result ?? sent).context?.refId ?? 'none';
        perform(['forget', step.mayClose]);
      }
    }
  }
  return steps;
}
