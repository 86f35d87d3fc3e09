// A small simulation that gets hot. Run it with `--trace tiering,inlining` to see what the optimizer does.
class Vector {
  /** @param {number} x @param {number} y */
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }

  /** @param {Vector} other @param {number} factor */
  plusScaled(other, factor) {
    return new Vector(this.x + other.x * factor, this.y + other.y * factor);
  }
}

/** @param {{position: Vector, velocity: Vector}[]} particles @param {number} dt */
function advance(particles, dt) {
  for (const particle of particles) {
    particle.velocity = particle.velocity.plusScaled(particle.position, -dt);
    particle.position = particle.position.plusScaled(particle.velocity, dt);
  }
}

const particles = Array.from({ length: 500 }, (_, n) => ({
  position: new Vector(n + 0.5, 0.25),
  velocity: new Vector(0.75, n / 3),
}));
for (let step = 0; step < 10_000; step++) advance(particles, 0.01);

const { x, y } = particles[100].position;
console.log(`particle 100 ends at (${x.toFixed(3)}, ${y.toFixed(3)})`);
