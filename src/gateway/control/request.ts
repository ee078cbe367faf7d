import { createRequire } from 'node:module';
import type { z } from 'zod';

type Zod = typeof z;

/**
 * A handler that checks its body against a shape, and throws a `ZodError` if it does not fit. Most daemons get no
 * such request, so the first loads zod. It does not wait for an import, during which the gateway might stop.
 */
export function request<Shape extends z.ZodRawShape, Result>(
  shape: (z: Zod) => Shape,
  run: (body: z.output<z.ZodObject<Shape>>) => Result,
): (body: unknown) => Result {
  return (body) => {
    const zod = createRequire(import.meta.url)('zod') as Zod;
    return run(zod.object(shape(zod)).parse(body));
  };
}
