import { hash } from 'node:crypto';
import { renderToString } from 'preact-render-to-string';
import type { BundleReport } from '#evidence';
import { Note, Report, STYLE, type Dossier } from '#view';

const POLICY = `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; base-uri 'none'; form-action 'none'`;

/** One file, with no script and nothing to load. */
export const reportHtml = (report: BundleReport, dossier: Dossier, bundleName: string): string =>
  `<!doctype html>${renderToString(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>HACP Ledger audit report</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        <main>
          <h1>HACP Ledger audit report</h1>
          <Note>
            Made from {bundleName}. This page is not signed: the evidence is the bundle. Times are UTC.
          </Note>
          <Report report={report} dossier={dossier} />
        </main>
      </body>
    </html>,
  )}`;
