import { z } from 'zod';

export const servicesSchema = z.strictObject({}).optional();
