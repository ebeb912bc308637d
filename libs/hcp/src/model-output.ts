import { z } from 'zod';
import type { NotificationMessage, QuestionMessage } from './agent-message.js';
import { HcpError, readAs } from './error.js';
import { readModelJson } from './model-json.js';
import { messageFromToolCall, type ToolCallOptions } from './tool-call.js';

const PrintedCall = z.object({ method: z.string(), params: z.looseObject({}) });

const FENCE = '```';

/** The message for `{method, params}` as a model printed it: bare, or in one code fence with any prose around it. */
export function messageFromOutput(
  output: unknown,
  options: ToolCallOptions,
): QuestionMessage | NotificationMessage {
  const call = readModelJson(typeof output === 'string' ? withoutFence(output) : output);
  const { method, params } = readAs(PrintedCall, call, 'MALFORMED_TOOL_CALL');
  return messageFromToolCall(method, params, options);
}

/** The fence runs from the first backticks to the last, so a code block inside a JSON string does not end it. */
function withoutFence(output: string): string {
  const text = output.trim();
  const [start, end] = [text.indexOf(FENCE), text.lastIndexOf(FENCE)];
  if (text.startsWith('{') || start < 0) return text;
  const inner = text.slice(start, end > start ? end : undefined).replace(/^`+\w*/, '');
  // A fence may be longer than three backticks.
  let length = inner.length;
  while (inner[length - 1] === '`') length--;
  const json = inner.slice(0, length);
  // A JSON string holds no line break, so backticks that start a line are outside the JSON.
  if (json.split('\n').some((line) => line.trimStart().startsWith(FENCE)))
    throw new HcpError('MALFORMED_TOOL_CALL', 'expected one code block, and found several');
  return json;
}
