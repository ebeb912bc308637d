import { useEffect, useState } from 'preact/hooks';

/** Whether a time has passed, redrawing when it does. Nothing lasts beyond `lifetimeMs`, even if this browser's clock is behind. */
export function useHasExpired(expiresAt: number, lifetimeMs: number): boolean {
  const remainingMs = expiresAt - Date.now();
  const [hasRunOut, setHasRunOut] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setHasRunOut(true), Math.min(remainingMs, lifetimeMs));
    return () => clearTimeout(timer);
  }, []);
  return hasRunOut || remainingMs <= 0;
}
