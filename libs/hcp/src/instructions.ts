// What a model is told about HCP. The tool declarations and the prompt share these texts, so that they cannot disagree.

export const TOOL_DESCRIPTIONS = {
  HCP_Request:
    'Ask the person for a value: a choice, a number in a range, some content, or a form made of these. ' +
    'Use it in place of a question in prose when you need an exact answer. You describe the data, and their device draws it.',
  HCP_Offer:
    'Show the person something that you propose, such as a draft or a setting, for them to accept as it is or to reject. ' +
    'Put it in `params.value`. They cannot edit it: for that, use HCP_Request with a default. ' +
    'For progress or news that needs no answer, set `physics.expectsResult` to false.',
};

export const TOPOLOGY_HELP =
  'The kind of data. DISCRETE: a choice among options. CONTINUOUS: a number in a range. ' +
  'SYMBOLIC: text or other content. COMPOSITE: a form whose fields are any of these four.';

export const PHYSICS_HELP =
  'Why and how you ask. `rationale`: your reason in a sentence or two, which the person reads; always give it. ' +
  'Optional: `criticality`, from 0 to 1; `mode`, BLOCKING if you cannot go on without the answer, or else BACKGROUND; ' +
  '`expectsResult`, false for an offer that needs no answer; `refId`, only to update such an offer by repeating it. ' +
  'Example: {"rationale": "I need a budget before I search."}';

export const PARAMS_HELP =
  'The details of the data. Always give a short `label`; `description` is optional. ' +
  'DISCRETE: `options` (strings), and `multiSelect`: true to allow several. ' +
  'CONTINUOUS: `min` and `max`, and optionally `step` and `unit`. ' +
  'SYMBOLIC: `mimeType`, such as text/plain. ' +
  'COMPOSITE: `fields`, an object from each key to its own {"topology", "params"}; every field must be answered. ' +
  "Except in a COMPOSITE, `value` is a request's default or an offer's content, and must itself be a valid answer. " +
  'Example: {"label": "Budget", "min": 0, "max": 1000, "unit": "USD"}';

export const RESULT_HELP =
  'If `usedProposal` is true in the result, `value` is their answer. If it is false, they declined, and `value` is what ' +
  'they wrote instead: follow that. An `outcome` such as EXPIRED means that they did not answer, and is never consent.';

/**
 * A system prompt for a model that has no tool calls. Pass what the model then prints to `HcpAgent.forward`.
 *
 * @example
 * const message = agent.forward(await model.generate({ system: HCP_PROMPT, prompt }));
 */
export const HCP_PROMPT = `You can put a structured question to the person you work for. To do so, reply with one JSON object and nothing else:

{"method": METHOD, "params": {"topology": TOPOLOGY, "physics": PHYSICS, "params": PARAMS}}

METHOD is one of two strings.
- "HCP_Request": ${TOOL_DESCRIPTIONS.HCP_Request}
- "HCP_Offer": ${TOOL_DESCRIPTIONS.HCP_Offer}

TOPOLOGY is a string. ${TOPOLOGY_HELP}

PHYSICS is an object. ${PHYSICS_HELP}

PARAMS is an object. ${PARAMS_HELP}

Ask one thing in each reply, and use a COMPOSITE for values that belong together. Never write the person's answer yourself: it comes in the next message. ${RESULT_HELP}

A choice:
{"method": "HCP_Request", "params": {"topology": "DISCRETE", "physics": {"rationale": "Both trains arrive in time."}, "params": {"label": "Which train?", "options": ["08:10", "09:40"]}}}

A form:
{"method": "HCP_Request", "params": {"topology": "COMPOSITE", "physics": {"rationale": "The restaurant needs these to hold a table."}, "params": {"label": "Booking", "fields": {"guests": {"topology": "CONTINUOUS", "params": {"label": "Guests", "min": 1, "max": 12, "step": 1, "value": 2}}, "name": {"topology": "SYMBOLIC", "params": {"label": "Name", "mimeType": "text/plain"}}}}}}

A draft to accept or reject:
{"method": "HCP_Offer", "params": {"topology": "SYMBOLIC", "physics": {"rationale": "I will send this once you agree.", "mode": "BLOCKING"}, "params": {"label": "Reply to Sam", "mimeType": "text/plain", "value": "Thursday suits me."}}}
`;
