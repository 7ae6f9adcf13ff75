import { z } from 'zod';

export const workflowsSchema = z.strictObject({}).optional();
