import { Refusal } from '#hacp';

/** The paths that the gateway answers itself, in either mode. */
export const ownPaths = (hasMcp: boolean): string[] => [
  '/healthz',
  '/readyz',
  '/metrics',
  '/.well-known/hacp.json',
  ...(hasMcp ? ['/mcp'] : []),
];

export const segmentsOf = (path: string): string[] => path.split('/').slice(1);

export const isParameter = (segment: string): boolean => segment.startsWith(':');

export const parameterNamesIn = (path: string): string[] =>
  segmentsOf(path)
    .filter(isParameter)
    .map((segment) => segment.slice(1));

/** A dot segment, a separator, a second layer of encoding or a control character: some server would resolve each out of its route. */
const ESCAPES = /^[.\s]*(;|$)|[/\\%\p{Cc}\p{Cs}]/u;

/** Whether decoded text is one segment, however a server reads it. */
export const isOneSegment = (text: string): boolean => !ESCAPES.test(text.normalize('NFKC'));

export const pathNotAllowed = (why: string): Refusal => new Refusal('PATH_NOT_ALLOWED', why);

/** A request's path as decoded segments. Only the last may be empty. */
export function decodePath(path: string): string[] {
  if (!path.startsWith('/') || path.includes('#'))
    throw pathNotAllowed("the request's target is not a plain path");
  return segmentsOf(path).map((segment, i, all) => {
    if (segment === '' && i === all.length - 1) return segment;
    const text = decodeSegment(segment);
    if (text !== undefined && isOneSegment(text)) return text;
    throw pathNotAllowed(
      'the path could lead out of its route: it has an empty or dot segment, an encoded separator or a control character',
    );
  });
}

export function decodeSegment(segment: string): string | undefined {
  try {
    return decodeURIComponent(segment);
  } catch {
    return undefined;
  }
}
