import { quote, Refusal } from '#hacp';
import { looseName } from '../mapping/index.js';
import { fitsPattern, type RouteConfig } from './config.js';
import { decodePath, decodeSegment, isParameter, pathNotAllowed, segmentsOf } from './paths.js';

export interface Match {
  route: RouteConfig;
  /** The path's parameters, decoded. */
  values: Map<string, string>;
}

interface Entry {
  route: RouteConfig;
  /** A parameter has only a name, and a fixed segment only its text. */
  parts: { name?: string; text?: string }[];
}

export const nameOf = ({ method, path }: RouteConfig): string => `${method} ${path}`;

/** Many servers ignore a path's case, and a suffix such as `.json` or `;v=1`. */
const looseSegment = (segment: string): string => looseName(segment.replace(/(?<=.)[.;].*/s, ''));

/** Finds a request's route. A fixed segment wins over a parameter, whatever the order in the config. */
export class RouteTable {
  /** By method and number of segments. */
  private readonly entries = new Map<string, Entry[]>();

  constructor(routes: RouteConfig[]) {
    const rank = ({ path }: RouteConfig) =>
      segmentsOf(path)
        .map((each) => Number(isParameter(each)))
        .join('');
    for (const route of routes.toSorted((a, b) => rank(a).localeCompare(rank(b)))) {
      const parts = segmentsOf(route.path).map((each) =>
        isParameter(each) ? { name: each.slice(1) } : { text: decodeSegment(each) },
      );
      const key = `${route.method} ${parts.length}`;
      if (!this.entries.get(key)?.push({ route, parts })) this.entries.set(key, [{ route, parts }]);
    }
  }

  /** Throws a `Refusal` for a path that is not listed, or that an upstream might take for another. */
  match(method: string, path: string): Match {
    const segments = decodePath(path);
    const entries = this.entries.get(`${method} ${segments.length}`) ?? [];
    const fits = ({ parts, route }: Entry, read: (segment: string) => string) =>
      parts.every(({ name, text = '' }, i) => {
        const segment = segments[i] ?? '';
        if (name === undefined) return read(segment) === read(text);
        return segment !== '' && fitsPattern(route, name, segment);
      });
    const found = entries.find((entry) => fits(entry, String));
    if (!found)
      throw new Refusal('ROUTE_NOT_LISTED', `the gateway has no route for ${method} ${quote(path)}`);

    const values = new Map(found.parts.flatMap(({ name }, i) => (name ? [[name, segments[i] ?? '']] : [])));
    const similar = values.size > 0 && entries.find((entry) => fits(entry, looseSegment));
    if (similar && similar !== found)
      throw pathNotAllowed(`the path could be taken for ${nameOf(similar.route)}`);
    return { route: found.route, values };
  }
}
