/** The meanings that have a colour; styles/tokens.css gives each its own. */
export type Tone = 'good' | 'busy' | 'wait' | 'bad' | 'quiet';
