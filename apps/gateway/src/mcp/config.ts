import { z } from 'zod';

export const McpConfig = z.record(z.string(), z.unknown());
