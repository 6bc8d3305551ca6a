// Nx keeps projects from importing each other in a circle. This does the same for files, types included.
module.exports = {
  forbidden: [{ name: 'no-circle', severity: 'error', from: {}, to: { circular: true } }],
  options: {
    includeOnly: '^(apps|libs|bench|e2e)/',
    exclude: '/generated/',
    tsPreCompilationDeps: true,
  },
};
