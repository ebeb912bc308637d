// Checking JWTs against their issuer's published keys. It is apart from `#service`, so that only its users load `jose`.

export { IssuerKeys } from './issuer-keys.js';
export { JWT_ALGORITHMS, verifyJwt } from './verify-jwt.js';
