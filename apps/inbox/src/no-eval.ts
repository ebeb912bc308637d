import { z } from 'zod';

// The page's policy forbids the `new Function` that zod tries when it makes its first schema.
z.config({ jitless: true });
