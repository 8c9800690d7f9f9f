local M = {}

function M.check()
  vim.health.start('starpath')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or later is needed')
  end
  local program = require('starpath.server').program()
  if vim.fn.executable(program) == 0 then
    local advice = { 'Install starpath and put it on PATH', 'Or name it: see :help starpath-settings' }
    return vim.health.error(('`%s` was not found'):format(program), advice)
  end
  local version = vim.system({ program, '--version' }):wait()
  if version.code ~= 0 then
    return vim.health.error(('`%s --version` failed: %s'):format(program, version.stderr))
  end
  vim.health.ok(('%s, at %s'):format(vim.trim(version.stdout or ''), vim.fn.exepath(program)))
  if #vim.lsp.get_clients({ name = 'starpath' }) > 0 then
    vim.health.ok('The language server is running')
  else
    vim.health.info('The language server is not running. It starts with the first YAML file')
  end
end

return M
