import { isObject, parameterOf, type Authority, type Policy } from '#hacp';
import { constrainedNames, hasLookAlike, mappingPolicy, pointersOf, pointerTo } from '../mapping/index.js';
import type { RouteConfig } from './config.js';
import type { Match } from './route-table.js';
import { isSent, upstreamRequest } from './upstream-request.js';

/** Allows an envelope only if the request that it makes says to the upstream what it says to the constraints. */
export const routePolicy = (match: Match): Policy =>
  mappingPolicy(match.route, {
    sourceOf: ({ envelope }) => envelope.action.parameters,
    faultsOf: (authority) => faultsOf(match, authority),
  });

function faultsOf(match: Match, authority: Authority): string[] {
  const { route, values } = match;
  const { action } = authority.envelope;
  const constrained = constrainedNames(authority);
  const faults: string[] = [];

  // A parameter that is not mapped is taken to reach the upstream under its own name.
  const isMapped = (name: string) =>
    name === 'amount' || name === 'quantity' || Object.hasOwn(route.parameters ?? {}, name);
  for (const name of constrained.filter((each) => !isMapped(each))) {
    if (hasLookAlike(action.parameters, name)) faults.push(`PARAMETER_AMBIGUOUS:${name}`);
    else if (parameterOf(action, name) !== undefined && !isSent(route, pointerTo(name)))
      faults.push(`PARAMETER_NOT_MAPPED:${name}`);
  }

  for (const [name, inPath] of values) {
    const isJudged =
      constrained.includes(name) || pointersOf(route).some(([, each]) => each === pointerTo(name));
    const claimed = parameterOf(action, name);
    if (isJudged && (typeof claimed === 'number' ? String(claimed) : claimed) !== inPath)
      faults.push(`PARAMETER_MISMATCH:${name}`);
  }

  // Some frameworks let this member replace the request's method, which would reach another route.
  const { body } = upstreamRequest(match, authority);
  if (Object.hasOwn(Object(body) as object, '_method')) faults.push('PARAMETER_AMBIGUOUS:_method');
  if (isObject(body))
    faults.push(...shadowedInQuery(route, body).map((name) => `PARAMETER_AMBIGUOUS:${name}`));
  return faults;
}

/** The names in the upstream's query for which the body has another value. Many servers merge the two, and some prefer the body. */
function shadowedInQuery({ upstream }: RouteConfig, body: Record<string, unknown>): string[] {
  return Object.entries(upstream.query).flatMap(([name, value]) => {
    const isSame =
      typeof value === 'string'
        ? typeof body[name] !== 'object' && `${body[name] as string}` === value
        : value.from === (upstream.body ?? '') + pointerTo(name);
    return hasLookAlike(body, name) || (Object.hasOwn(body, name) && !isSame) ? [name] : [];
  });
}
