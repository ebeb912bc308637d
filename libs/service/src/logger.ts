import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { Refusal } from '#hacp';
import { StorageError } from '#sql';

export const LOGGER = Symbol('Logger');

/** JSON lines on standard error. No token, URL, header or record is ever passed to it. */
export const createLogger = (level: string): Logger =>
  pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { error: describe },
    },
    destination({ fd: 2, sync: true }),
  );

/** An unforeseen error's message may quote a record, so only its type and its stack's frames are kept. */
function describe(error: unknown): object {
  if (error instanceof Refusal) return { code: error.code, message: error.message };
  if (error instanceof StorageError) return { dependency: error.dependency, message: error.message };
  if (!(error instanceof Error)) return { type: typeof error };
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length).trim();
  return { type: error.name, code: (error as NodeJS.ErrnoException).code, frames };
}
