import { isUnderParties } from './index.js';

const PARTIES = ['did:web:acme.example', 'https://acme.example'];

test.each([
  'did:web:acme.example',
  'did:web:acme.example:people:alice',
  'did:web:acme.example:a..b',
  'did:web:acme.example:alice@acme.example',
  'did:web:acme.example:zoë',
  'https://acme.example/people/@alice',
])('%s is under the parties', (id) => expect(isUnderParties(id, PARTIES)).toBe(true));

test.each([
  'did:web:acme',
  'did:web:acme.example.evil:alice',
  'did:web:acme.example-evil:alice',
  'did:web:ACME.example:alice',
  'did:web:acme.example#alice',
  'did:web:acme.example:',
  'did:web:acme.example:..:evil',
  'did:web:acme.example:alice ',
  'did:web:acme.example:ali\u200bce',
  'did:web:acme.example:\u202eecila',
  'https://acme.example/a/%2E%2e/b',
  'https://acme.example/a/..',
  'https://acme.example/a\\..\\b',
  'https://acme.example:x@evil.example/alice',
])('%j is not', (id) => expect(isUnderParties(id, PARTIES)).toBe(false));
