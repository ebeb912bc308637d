import 'reflect-metadata';
import { once } from 'node:events';
import { get } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Controller, Get } from '@nestjs/common';
import { pino } from 'pino';
import { HttpServer } from './http-server.js';
import { Problems } from './problem.js';
import { ProblemsModule } from './problems.module.js';

/** A server with one request under way, whose caller has left. `fail` makes that request throw. */
async function withAbandonedRequest() {
  const logged = [];
  const logger = pino({ level: 'error' }, { write: (line) => logged.push(JSON.parse(line).msg) });
  const problems = new Problems(logger);
  let onRequest;
  const arrived = new Promise((resolve) => (onRequest = resolve));

  @Controller()
  class Slow {
    @Get('slow')
    answer() {
      return new Promise((_, reject) => onRequest(reject));
    }
  }

  const server = new HttpServer({ host: '127.0.0.1', port: 0 }, { logger, problems });
  const url = await server.listen({ ...ProblemsModule.around(problems), controllers: [Slow] });
  const request = get(`${url}/slow`, { agent: false });
  const reject = await arrived;
  await once(request.destroy(), 'error');
  const fail = async () => {
    reject(new Error('the store is closed'));
    await nextTurn();
  };
  return { server, logged, fail };
}

test('a request that fails after its caller has left is logged', async () => {
  const { server, logged, fail } = await withAbandonedRequest();
  await fail();
  await server.close();
  expect(logged).toEqual(['cannot answer']);
});

test('one that fails after the server has closed is not', async () => {
  const { server, logged, fail } = await withAbandonedRequest();
  await server.close();
  await fail();
  expect(logged).toEqual([]);
});
