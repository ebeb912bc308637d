let micros = 0;

/** An entry as the Python SDK logs it. Successive ones differ only in their microseconds. */
export const logged = (actor, payload) => ({
  timestamp: `2026-09-12T18:42:00.${String(++micros).padStart(6, '0')}+00:00`,
  actor,
  payload,
});

export const RANGE = { type: 'CONTINUOUS', min: 0, max: 1000 };
export const ask = (refId, shape = RANGE) =>
  logged('Agent', {
    jsonrpc: '2.0',
    id: refId,
    method: 'hcp/request',
    params: { hcp: '1.0', atom: { refId, mode: 'BLOCKING', rationale: `why ${refId}` }, shape },
  });
export const accept = (refId, value) =>
  logged('User', { result: { usedProposal: true, value, context: { refId } } });
export const reject = (refId, value, context = {}) =>
  logged('User', { result: { usedProposal: false, value, context: { refId, resolves: [], ...context } } });
export const chat = (refId, text, resolves) =>
  reject(refId, text, { rationale: 'User Initiative (Chat)', resolves });
export const fail = (id, code) => logged('System', { id, error: { code } });
export const cancel = (refId) => logged('Agent', { method: 'hcp/cancel', params: { refId } });
