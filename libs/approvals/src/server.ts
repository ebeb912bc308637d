export const DEFAULT_APPROVALS_PORT = 8471;

/** How a client's errors name the service. */
export const APPROVALS_SERVER = {
  name: 'the approvals service',
  unreachable: 'APPROVALS_UNREACHABLE',
} as const;
