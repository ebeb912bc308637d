// What TEST_QUICK leaves out, so that CI stays within its time on a slow machine.

export const IS_QUICK = Boolean(process.env.TEST_QUICK);
const IS_POSTGRES = globalThis.BACKEND === 'postgres';

/** For a slow test that depends little on the store. A quick run does not repeat it on Postgres. */
export const slowTest = IS_QUICK && IS_POSTGRES ? test.skip : test;

/** For a test that spends most of its time building a large load, or waiting. A quick run leaves it out. */
export const loadTest = IS_QUICK ? test.skip : test;

/** How many cases a slow property tries: a third in a quick run, and on Postgres, where only the SQL differs. */
export const runs = (count) => (IS_QUICK || IS_POSTGRES ? Math.ceil(count / 3) : count);
