import { defineConfig } from 'vitest/config';

// A test's file name says what it needs:
//   *.test.ts        nothing but Node.js and a POSIX shell     npm run test:quick
//   *.real.test.ts   real tools and daemons, or much time      npm test (with the quick ones)
//   *.lab.test.ts    heavy counterparts                        npm run test:labs
//   *.pack.test.ts   git, a compiler and the npm registry      npm run test:package
const project = (name, include, exclude, seconds) => ({
  test: { name, include, exclude, testTimeout: seconds * 1000, hookTimeout: seconds * 1000 },
});

export default defineConfig({
  test: {
    // Most suites spend their time waiting for a daemon.
    maxWorkers: 4,
    projects: [
      project('quick', ['test/**/*.test.ts'], ['**/*.{real,lab,pack}.test.ts'], 30),
      project('real', ['test/**/*.real.test.ts'], [], 150),
      project('labs', ['test/**/*.lab.test.ts'], [], 600),
      project('package', ['test/**/*.pack.test.ts'], [], 900),
    ],
  },
});
