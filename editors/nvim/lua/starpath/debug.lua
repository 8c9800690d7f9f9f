-- The debug adapter, for those who have nvim-dap.

local M = {}

function M.register()
  local is_installed, dap = pcall(require, 'dap')
  if not is_installed or dap.adapters.starpath then
    return
  end
  dap.adapters.starpath = { type = 'executable', command = require('starpath.server').program(), args = { 'dap' } }
  dap.configurations.yaml = vim.list_extend(dap.configurations.yaml or {}, {
    { type = 'starpath', request = 'launch', name = 'starpath: the first scenario', program = '${file}' },
    {
      type = 'starpath',
      request = 'launch',
      name = 'starpath: a scenario by name',
      program = '${file}',
      scenario = function()
        return vim.fn.input('Scenario: ')
      end,
    },
    {
      type = 'starpath',
      request = 'launch',
      name = 'starpath: a stored run',
      run = function()
        return vim.fn.input('Run id: ')
      end,
    },
  })
end

return M
