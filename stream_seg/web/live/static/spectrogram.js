// The spectrogram as a picture: one pixel per column and band, newest at the right.

// Levels come in half decibels.
const RANGE = 110;
const PALETTE = [[10, 12, 16], [32, 22, 72], [104, 34, 112], [190, 66, 92], [240, 140, 70], [250, 226, 150]];

function colour(share) {
  const place = Math.min(Math.max(share, 0), 0.999) * (PALETTE.length - 1);
  const [low, high] = [PALETTE[Math.floor(place)], PALETTE[Math.floor(place) + 1]];
  return low.map((value, index) => value + (high[index] - value) * (place % 1));
}

export class Spectrogram {
  constructor(span, { bands, seconds }) {
    this.bands = bands;
    this.seconds = seconds;
    this.width = Math.round(span / seconds);
    this.levels = new Uint8Array(this.width * bands);
    this.count = 0;
    this.picture = Object.assign(document.createElement("canvas"), { width: this.width, height: bands });
    this.image = new ImageData(this.width, bands);
    const colours = Array.from({ length: RANGE + 1 }, (_, step) => [...colour(step / RANGE), 255]);
    this.pixels = new Uint32Array(Uint8Array.from(colours.flat()).buffer);
  }

  get end() {
    return this.count * this.seconds;
  }

  add({ first, columns }) {
    const added = Uint8Array.from(atob(columns), (letter) => letter.charCodeAt(0));
    if (!added.length) return;
    const count = first + added.length / this.bands;
    const shift = Math.min(count - this.count, this.width) * this.bands;
    this.levels.copyWithin(0, shift).fill(0, this.levels.length - shift);
    this.levels.set(added, this.levels.length - added.length);
    this.count = count;
    this.paint();
  }

  // Colours hang from the loudest cell in view, so that a quiet input shows as much as a loud one.
  paint() {
    const floor = Math.max(this.levels.reduce((a, b) => (a > b ? a : b)) - RANGE, 1);
    const out = new Uint32Array(this.image.data.buffer);
    for (let column = 0; column < this.width; column++) {
      for (let band = 0; band < this.bands; band++) {
        const step = Math.max(this.levels[column * this.bands + band] - floor, 0);
        out[(this.bands - 1 - band) * this.width + column] = this.pixels[step];
      }
    }
    this.picture.getContext("2d").putImageData(this.image, 0, 0);
  }
}
