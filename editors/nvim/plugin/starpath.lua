if vim.g.loaded_starpath then
  return
end
vim.g.loaded_starpath = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('starpath needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

vim.lsp.enable('starpath')

vim.api.nvim_create_user_command('Starpath', function(command)
  require('starpath').execute(command.fargs)
end, {
  nargs = '+',
  desc = 'Simulate, compile, preview, run or test an agent graph',
  complete = function(lead, line)
    return require('starpath').complete(lead, line)
  end,
})
