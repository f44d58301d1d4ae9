// Numbers and keys as a reader wants them.

const REASONS = {
  weak_evidence: "the evidence is weak",
  unfamiliar_sound: "it sounds unlike the training data",
  no_baseline: "it needs the speaker's baseline",
  no_better_than_chance: "the model is no better than chance",
};

export const spaced = (key) => key.replaceAll("_", " ");
export const because = (reason) => REASONS[reason] ?? spaced(reason);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const fixed = (value, digits) =>
  value == null ? "–" : Number(value.toFixed(digits)).toFixed(digits).replace("-", "−");
export const number = (value) => fixed(value, Math.abs(value) < 10 ? 2 : 0);
export const minutes = (seconds) =>
  `${Math.floor(Math.round(seconds) / 60)}:${String(Math.round(seconds) % 60).padStart(2, "0")}`;
export const lapse = (seconds) =>
  seconds < 120 ? `${Math.round(seconds)} s` : `${Math.floor(seconds / 60)} min`;

/** The most probable label and its probability. */
export const leader = (probabilities) =>
  Object.entries(probabilities).reduce((best, each) => (each[1] > best[1] ? each : best));

/** A scored message in a word: its label, its number if it has only those, or else its state. */
export function headline({ label, state, values }) {
  if (label != null) return label;
  return state === "ok" && values ? number(Object.values(values)[0]) : spaced(state);
}
