// Jest guesses a file's time by its size, and would leave a small file of long Spark suites for last.
const { default: Sequencer } = require('@jest/test-sequencer');

const needsSpark = ({ path }) => Number(path.endsWith('.spark.test.ts'));

module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((first, second) => needsSpark(second) - needsSpark(first));
  }
};
