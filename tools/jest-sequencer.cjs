// Jest guesses a file's time by its size, and would leave a small file of long suites for last.
const { default: Sequencer } = require('@jest/test-sequencer');

const isLong = ({ path }) => Number(/(\.spark|\/simulation|\/access\.db)\.test\.ts$/.test(path));

module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((first, second) => isLong(second) - isLong(first));
  }
};
