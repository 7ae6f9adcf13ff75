import { z } from 'zod';

export const mpiSchema = z.strictObject({}).optional();
