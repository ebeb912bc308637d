import { randomUUID } from 'node:crypto';
import pg from 'pg';

/** A missing service fails the tests that need it. It never skips them. */
export function required(name) {
  if (!process.env[name]) throw new Error(`${name} is not set: run these tests with npm run test:services`);
  return process.env[name];
}

export async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text).finally(() => client.end());
}

/** The URL of a new, empty database. */
export async function newDatabase() {
  const url = new URL(required('TEST_POSTGRES_URL'));
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(url.href, `create database ${name}`);
  url.pathname = name;
  return url.href;
}
