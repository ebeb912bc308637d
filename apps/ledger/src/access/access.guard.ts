import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Refusal } from '#hacp';
import { requireRole, ROUTE, type Request, type RouteSpec } from '../http/route.js';
import { Tokens } from './tokens.js';

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(private readonly tokens: Tokens) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const { role = 'admin' } = (Reflect.getMetadata(ROUTE, context.getHandler()) ?? {}) as Partial<RouteSpec>;
    if (role === 'public') return true;

    const request = context.getArgByIndex<Request>(0);
    const [, token] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '') ?? [];
    if (!token) throw new Refusal('UNAUTHENTICATED', 'send a token, as Authorization: Bearer');
    request.caller = await this.tokens.authenticate(token);
    requireRole(request.caller, role);
    return true;
  }
}
