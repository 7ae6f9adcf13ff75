import { Counter, Gauge, Registry } from 'prom-client';
import { CremaError } from '../../base/errors.js';
import { type MetricParts, READINGS } from './readings.js';

interface Parts extends MetricParts {
  /** Of the metrics that are counted as things happen. */
  readonly counted: Registry;
  readonly mayScrape: (address: string) => boolean;
}

/** The CE in Prometheus' text format. */
export class MetricsService {
  constructor(private readonly parts: Parts) {}

  /** @param isAdmin Asked only if the address is not enough. */
  async scrape(address: string, isAdmin: () => boolean): Promise<{ type: string; text: string }> {
    if (!this.parts.mayScrape(address) && !isAdmin())
      throw new CremaError(
        'forbidden',
        `${address} is not in metrics.allow; add it, or use an administrator's certificate`,
      );
    // Made anew, so that a series that has no reading is absent, and not 0 or stale.
    const registry = Registry.merge([this.parts.counted]);
    for (const [name, { help, labels: labelNames = [], read }] of Object.entries(READINGS)) {
      const samples = read(this.parts);
      if (samples === undefined) continue;
      const options = { name, help, labelNames, registers: [registry] };
      const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
      for (const sample of typeof samples === 'number' ? [[samples]] : samples)
        metric.labels(...sample.slice(0, -1).map(String)).inc(Number(sample.at(-1)));
    }
    return { type: registry.contentType, text: await registry.metrics() };
  }
}
