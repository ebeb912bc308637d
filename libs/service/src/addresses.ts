const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** Where the service is reached. Known once it listens, which is before any request or background job. */
export class Addresses {
  private known?: { publicUrl: string; origins: Set<string> };

  /** `url` is the one that the server listens on. */
  resolve(url: string, publicUrl?: string): void {
    const onHost = (hostname: string) => Object.assign(new URL(url), { hostname }).origin;
    // WebAuthn needs a domain, so the default is not the address itself.
    publicUrl ??= onHost('localhost');
    const origins = [url, publicUrl].map((each) => new URL(each).origin);
    this.known = { publicUrl, origins: new Set([...origins, ...LOOPBACK.map(onHost)]) };
  }

  /** What links start with. It has no slash at its end. */
  get publicUrl(): string {
    if (!this.known) throw new Error('the service does not listen yet');
    return this.known.publicUrl;
  }

  /** Whether an origin is the public URL's, or this server's own. */
  isOwn(origin: string): boolean {
    return this.known?.origins.has(origin) ?? false;
  }
}
