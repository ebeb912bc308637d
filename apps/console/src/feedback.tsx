import { Banner, capitalized, legible, Note } from '#view';

export const Failure = ({ error }: { error: Error & { code?: unknown } }) => (
  <Banner tone="bad">
    <p>
      ✕ {capitalized(legible(error.message, 2000))}
      {typeof error.code === 'string' && (
        <>
          {' '}
          (<code>{error.code}</code>)
        </>
      )}
    </p>
  </Banner>
);

/** `percent` is how much of a bundle has been checked. */
export const Busy = ({ percent }: { percent?: number }) => (
  <div role="status" aria-busy="true">
    {percent !== undefined && <progress max={100} value={percent} aria-label="Checked so far" />}
    <Note>{percent === undefined ? 'Loading…' : `Checking every signature and proof: ${percent}%`}</Note>
  </div>
);
