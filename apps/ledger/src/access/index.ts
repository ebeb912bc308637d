export { AccessModule } from './access.module.js';
export { hidesSuperseders, Reader, type Leads, type Search } from './reader.js';
export { partiesReading, partiesSearching, requireReach } from './registrar.js';
export { Blocks } from './sign-in/blocks.js';
export { checkMapping } from './sign-in/check-mapping.js';
export { SIGN_IN, type OptionalSignIn } from './sign-in/settings.js';
export { SignInModule } from './sign-in/sign-in.module.js';
export { hasExpired, Tokens } from './tokens.js';
