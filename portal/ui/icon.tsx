const PATHS = {
  site: 'M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z',
  jobs: 'M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1',
  submit: 'M7 4.5 19 12 7 19.5z',
  usage: 'M5 20v-7M12 20V4M19 20V9',
  admin: 'M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6',
  dark: 'M20 14A8.3 8.3 0 1 1 10 4a6.5 6.5 0 0 0 10 10z',
  light: 'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2v2m0 16v2M2 12h2m16 0h2M5 5l1 1m12 12 1 1M5 19l1-1M18 6l1-1',
  leave: 'M10 4H5v16h5M15 8l4 4-4 4M19 12H9',
  download: 'M12 4v11M7 11l5 5 5-5M5 20h14',
  upload: 'M12 16V5M7 9l5-5 5 5M5 20h14',
  remove: 'M6 6l12 12M18 6 6 18',
};

type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
