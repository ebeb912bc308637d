import './no-eval.js';
import { render } from 'preact';
import { ChartPatterns, Note } from '#view';
import { signaturePool } from './evidence/signature-pool.js';
import { Verifier } from './verifier.js';

/** The build puts the worker's script here, since a page that is opened from a file can load no other. */
declare const WORKER_SCRIPT: string;

const verify = signaturePool(URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: 'text/javascript' })));

render(
  <main>
    <h1>HACP Ledger verifier</h1>
    <Note>
      This page is the whole verifier. It needs no server, and its policy forbids every connection. Times are
      UTC.
    </Note>
    <Verifier verify={verify} />
    <ChartPatterns />
  </main>,
  document.getElementById('app') ?? document.body,
);
