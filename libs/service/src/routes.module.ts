import {
  Injectable,
  Module,
  type CanActivate,
  type DynamicModule,
  type ExecutionContext,
  type OnModuleInit,
  type Type,
} from '@nestjs/common';
import { APP_GUARD, DiscoveryModule, DiscoveryService, HttpAdapterHost, MetadataScanner } from '@nestjs/core';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { Problems } from './problem.js';
import { ROUTE, type Request, type RouteSpec } from './route.js';

/** A service's check of each request. It sets `request.caller`, or throws. */
export abstract class Authorizer {
  /** `route` is absent for a handler that was declared without `Route`, which must not become public by that. */
  abstract authorize(request: Request, route?: RouteSpec): Promise<void>;
}

type DirectHandler = (request: Request, reply: FastifyReply) => Promise<void>;

/** Knows every route that the controllers declare, and mounts the direct ones on Fastify. */
@Injectable()
export class Routes implements OnModuleInit {
  constructor(
    private readonly discovery: DiscoveryService,
    private readonly scanner: MetadataScanner,
    private readonly adapterHost: HttpAdapterHost,
    private readonly authorizer: Authorizer,
    private readonly problems: Problems,
  ) {}

  all(): { spec: RouteSpec; handler: DirectHandler }[] {
    return this.discovery.getControllers().flatMap(({ instance, metatype }) => {
      const methods = metatype?.prototype as Record<string, DirectHandler>;
      return this.scanner.getAllMethodNames(methods).flatMap((name) => {
        const method = methods[name];
        const spec = method && (Reflect.getMetadata(ROUTE, method) as RouteSpec | undefined);
        return method && spec ? [{ spec, handler: method.bind(instance) }] : [];
      });
    });
  }

  /** A direct route gets the same authorizer and the same problem documents as any other. It sends its own answer. */
  onModuleInit(): void {
    const fastify = this.adapterHost.httpAdapter.getInstance<FastifyInstance>();
    for (const { spec, handler } of this.all()) {
      if (!spec.direct) continue;
      fastify.route({
        method: spec.method,
        url: `/${spec.path}`,
        handler: (request, reply) => {
          this.authorizer
            .authorize(request as Request, spec)
            .then(() => handler(request as Request, reply))
            .catch((error: unknown) => this.problems.send(error, reply));
        },
      });
    }
  }
}

@Injectable()
class AuthorizerGuard implements CanActivate {
  constructor(private readonly authorizer: Authorizer) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const route = Reflect.getMetadata(ROUTE, context.getHandler()) as RouteSpec | undefined;
    await this.authorizer.authorize(context.getArgByIndex<Request>(0), route);
    return true;
  }
}

@Module({})
export class RoutesModule {
  /** `access` is the module that exports the service's `Authorizer`. */
  static guardedBy(access: Type): DynamicModule {
    return {
      module: RoutesModule,
      global: true,
      imports: [DiscoveryModule, access],
      providers: [Routes, { provide: APP_GUARD, useClass: AuthorizerGuard }],
      exports: [Routes],
    };
  }
}
